"""Settings for Voila as a Jupyter server extension, as on Binder and JupyterHub."""

from workbench._hosting.pages import page_config

c = get_config()  # noqa: F821 - Jupyter provides it
c.merge(page_config())

# Each page has a kernel, and memory is short: end those whose tab has gone without a word.
c.MappingKernelManager.cull_idle_timeout = 600
c.MappingKernelManager.cull_interval = 60
