name: sinr-viewer
display_name: sinr-viewer
contributions:
  commands:
    - id: sinr-viewer.steer
      title: Steer a neural field
      python_name: napari_sinr.docks.steer:SteerDock
    - id: sinr-viewer.fit
      title: Fit a neural field to data
      python_name: napari_sinr.docks.fit:FitDock
    - id: sinr-viewer.measure
      title: Measure a field
      python_name: napari_sinr.docks.measure:MeasureDock
    - id: sinr-viewer.inspect
      title: Inspect a field's equivariance
      python_name: napari_sinr.docks.inspect:InspectDock
    - id: sinr-viewer.lab
      title: See why steerable CNNs work
      python_name: napari_sinr.docks.lab:LabDock
    - id: sinr-viewer.read
      title: Open data, a .sinr file or a scene
      python_name: napari_sinr.opening:get_reader
    - id: sinr-viewer.bunny
      title: Open the bunny
      python_name: napari_sinr.opening:bunny
    - id: sinr-viewer.flow
      title: Open the flow
      python_name: napari_sinr.opening:flow
    - id: sinr-viewer.dimetrodon
      title: Open Dimetrodon's optical flow
      python_name: napari_sinr.opening:dimetrodon
    - id: sinr-viewer.motorcycle
      title: Open the motorcycle's stereo flow
      python_name: napari_sinr.opening:motorcycle
    - id: sinr-viewer.types
      title: Open the field types, side by side
      python_name: napari_sinr.opening:types
    - id: sinr-viewer.family
      title: Open a family of shapes
      python_name: napari_sinr.opening:family
    - id: sinr-viewer.wind
      title: Open a year of wind on the globe
      python_name: napari_sinr.opening:wind
    - id: sinr-viewer.moebius
      title: Open fields on the Möbius strip
      python_name: napari_sinr.opening:moebius
    - id: sinr-viewer.turbulence
      title: Open a forecast of vortices
      python_name: napari_sinr.opening:turbulence
  widgets:
    - command: sinr-viewer.steer
      display_name: Steer
    - command: sinr-viewer.fit
      display_name: Fit
      default_dock_area: left
      tabify: true
    - command: sinr-viewer.measure
      display_name: Measure
      default_dock_area: left
      tabify: true
    - command: sinr-viewer.inspect
      display_name: Inspect
      default_dock_area: left
      tabify: true
    - command: sinr-viewer.lab
      display_name: Lab
      default_dock_area: left
      tabify: true
  readers:
    - command: sinr-viewer.read
      # All that can be read, but for what napari opens itself: pictures, .csv, .npy, .obj and .zarr.
      filename_patterns:
        [
          "*.sinr", "*.scene.json", "*.ply", "*.stl", "*.off", "*.gltf", "*.glb", "*.xyz", "*.pts", "*.txt",
          "*.tsv", "*.dat", "*.vec", "*.v3d", "*.tec", "*.flo", "*.pfm", "*.nii", "*.nii.gz", "*.nrrd", "*.nhdr",
          "*.mha", "*.mhd", "*.vtk", "*.vti", "*.vtr", "*.vts", "*.vtu", "*.vtp", "*.vtm", "*.vtmb", "*.pvti",
          "*.pvtr", "*.pvts", "*.pvtu", "*.pvtp", "*.pvd", "*.series", "*.foam", "*.case", "*.e", "*.exo", "*.ex2",
          "*.exii", "*.cgns", "*.xdmf", "*.xmf", "*.vtkhdf", "*.nc", "*.nc4", "*.cdf", "*.netcdf", "*.h5", "*.hdf5",
          "*.hdf", "*.he5", "*.mat", "*.npz"
        ]
      accepts_directories: false
  sample_data:
    - key: bunny
      display_name: bunny
      command: sinr-viewer.bunny
    - key: flow
      display_name: flow
      command: sinr-viewer.flow
    - key: dimetrodon
      display_name: dimetrodon
      command: sinr-viewer.dimetrodon
    - key: motorcycle
      display_name: motorcycle
      command: sinr-viewer.motorcycle
    - key: types
      display_name: types
      command: sinr-viewer.types
    - key: family
      display_name: family
      command: sinr-viewer.family
    - key: wind
      display_name: wind
      command: sinr-viewer.wind
    - key: moebius
      display_name: moebius
      command: sinr-viewer.moebius
    - key: turbulence
      display_name: turbulence
      command: sinr-viewer.turbulence
