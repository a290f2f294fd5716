name: sinr-viewer
display_name: sinr-viewer
contributions:
  commands:
    - id: sinr-viewer.steer
      title: Steer a neural field
      python_name: napari_sinr.steer:SteerDock
    - id: sinr-viewer.fit
      title: Fit a neural field to data
      python_name: napari_sinr.fit_dock:FitDock
    - id: sinr-viewer.inspect
      title: Inspect a field's equivariance
      python_name: napari_sinr.inspect_dock:InspectDock
    - id: sinr-viewer.lab
      title: See why steerable CNNs work
      python_name: napari_sinr.lab_dock:LabDock
    - id: sinr-viewer.read
      title: Open a .sinr file or a scene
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
  widgets:
    - command: sinr-viewer.steer
      display_name: Steer
    - command: sinr-viewer.fit
      display_name: Fit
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
      filename_patterns: ["*.sinr", "*.scene.json"]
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
