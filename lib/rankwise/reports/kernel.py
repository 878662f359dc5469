"""Notebooks run on the interpreter that runs rankwise, whatever kernels are installed."""

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from traitlets import default


class OwnSpecs(KernelSpecManager):
    """With no folders to search, Jupyter falls back on this interpreter's ipykernel."""

    @default("kernel_dirs")
    def _no_folders(self) -> list[str]:
        return []


class OwnKernel(AsyncKernelManager):
    @default("kernel_spec_manager")
    def _own_specs(self) -> KernelSpecManager:
        return OwnSpecs()
