"""Files of arrays: NetCDF, HDF5, Zarr, MATLAB's and NumPy's."""
