channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - geopandas>=1
  - jinja2
  - lazy-loader
  - matplotlib-base>=3.10
  - numba>=0.62
  - pandas>=3
  - platformdirs
  - pyarrow
  - python-calamine
  - rasterio>=1.4
  - requests
  - safetensors
  - scikit-learn>=1.8
  - tqdm
  - xopen>=2
  - pip
  - pip: [cyclopts>=5, rdata>=1]
