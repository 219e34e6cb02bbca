# The workbench's settings for Voila as a Jupyter server extension, as on Binder and JupyterHub.
from workbench._hosting.pages import extension_config

workbench = extension_config()
# Each page has a kernel, and memory is short: end those whose tab has gone without a word.
workbench.MappingKernelManager.cull_idle_timeout = 600
workbench.MappingKernelManager.cull_interval = 60

# Whatever has been set above these lines stays as it is.
c = get_config()  # noqa: F821 - Jupyter provides it
workbench.merge(c)
c.merge(workbench)
