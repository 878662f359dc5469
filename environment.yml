# From the project's folder: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: rankwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4
  - click
  - ipykernel
  - ipywidgets>=8
  - jinja2
  - joblib>=1.5
  - jupyter_client
  - jupyterlab>=4
  - matplotlib-base>=3.9
  - nbclient
  - nbconvert-core
  - nbformat
  - numba>=0.61
  - numpy>=2
  - openpyxl
  - pandas>=2.2
  - papermill
  - pillow
  - platformdirs
  - pooch
  - pyyaml
  - requests
  - scikit-learn>=1.6
  - scipy
  - statsmodels
  - threadpoolctl
  - tqdm
  - traitlets
  - pip
  - pip:
      - .
