"""Pixels and voxels: photographs, optical flow, stacks and scans."""
