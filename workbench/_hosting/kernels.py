"""The Python that runs the notebooks."""

import os

import zmq
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager

# Some builds of libzmq cannot encrypt, and asking them is an error.
TRANSPORT_ENCRYPTION = "auto" if zmq.has("curve") else "disabled"


class ThisPython(KernelSpecManager):
    """Offers this environment's Python alone, whatever other "python3" the user has installed."""

    def _kernel_dirs_default(self) -> list[str]:
        return []

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        spec = super().get_kernel_spec(kernel_name)
        # Kernels that start together would queue for the one history database.
        spec.argv = [*spec.argv, "--HistoryManager.enabled=False"]
        return spec


def set_kernel_environment() -> None:
    """Kernels inherit this. ``binder/start`` sets the same."""
    # The labs' matrices are small, and visitors share the cores.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
