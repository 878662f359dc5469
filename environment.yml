# From the project's folder: micromamba create -f environment.yml (or conda env create -f environment.yml)
# Binder builds its lab from this file too.
name: rankwise
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget
  - beautifulsoup4
  - click
  - ipykernel
  - ipywidgets>=8.1
  - jinja2
  - joblib>=1.5
  - jupyter_client
  - jupyterlab>=4.1
  - lazy-loader
  - markupsafe
  - matplotlib-base>=3.10
  - mistune>=3
  - nbclient
  - nbformat
  - numba>=0.61
  - numpy>=2
  - openpyxl
  - pandas>=2.2.2
  - papermill
  - platformdirs
  - pooch
  - psutil
  - pydantic>=2.7
  - pyyaml
  - requests
  - scikit-learn>=1.6
  - scipy
  - statsmodels
  - threadpoolctl
  - tqdm
  - traitlets
  - urllib3>=2.6.3
  - pip
  - pip:
      - .
