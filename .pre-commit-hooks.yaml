- id: gracelint
  name: gracelint
  description: Will this rollout drop requests? Checks manifests, Dockerfiles and app config together.
  entry: gracelint
  language: rust
  # A fault spans files, and a deleted file or an unusual name can cause one, so each commit checks them all.
  pass_filenames: false
  always_run: true
