"""What `configure` plugs into nbgrader, in the order of the job: collect, read, run, report."""
