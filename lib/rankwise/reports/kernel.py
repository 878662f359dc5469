"""Notebooks run on the interpreter that runs rankwise, whatever kernels are installed."""

import os
from threading import Event, Thread
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from traitlets import default


class ThisPython(KernelSpecManager):
    """With no folders to search, Jupyter falls back on this interpreter's ipykernel."""

    @default("kernel_dirs")
    def _no_folders(self) -> list[str]:
        return []


class ReportKernel(AsyncKernelManager):
    """A report's kernel. Papermill makes it from a class, so each run has a subclass with these two set."""

    environment: dict[str, str]
    stop: Event

    @default("kernel_spec_manager")
    def _this_python(self) -> KernelSpecManager:
        return ThisPython()

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        # Notebooks and their workers fill the cores, so the algebra library's threads get in the way.
        await super().start_kernel(
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **self.environment}, **options
        )
        Thread(target=self._end_when_stopped, args=[self.provisioner], daemon=True).start()

    def _end_when_stopped(self, provisioner: Any) -> None:
        self.stop.wait()
        if provisioner.process:
            provisioner.process.kill()
