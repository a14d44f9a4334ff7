name: save
description: A stand-in for actions/cache/save, with the folder $CACHE as its store.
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
        mkdir -p "$CACHE/$KEY$FOLDER" && cp -a "$FOLDER/." "$CACHE/$KEY$FOLDER"
