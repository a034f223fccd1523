- id: nodejoin
  name: nodejoin check
  description: Stops a commit whose Kubernetes nodes will not join. It needs nodejoin on the PATH.
  entry: nodejoin check
  args: [--fail-on=blocker, .]
  language: system
  # Files are judged together, so a changed one is not enough.
  pass_filenames: false
  always_run: true
