name: restore
description: A stand-in for actions/cache/restore, with the folder $CACHE as its store.
inputs:
  key:
    description: The entry's name.
  path:
    description: The folder.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        KEY: ${{ inputs.key }}
        FOLDER: ${{ inputs.path }}
      run: |
        [ ! -d "$CACHE/$KEY$FOLDER" ] || { mkdir -p "$FOLDER" && cp -a "$CACHE/$KEY$FOLDER/." "$FOLDER"; }
