name: slurmlab
description: Starts a real Slurm cluster in containers, and puts the slurmlab command on the PATH.

inputs:
  file:
    description: The lab.yaml that describes the lab. Without one, the lab is the default one.
    default: ""
  slurm:
    description: The Slurm version, in place of the file's. One of 22.05, 24.11, 26.05 and testing.
    default: ""
  name:
    description: >-
      The lab's name, which no lab may have yet. On a self-hosted runner, the default stands for a name of that runner's own.
      If it is empty no lab is started, for tests that start their own.
    default: default

runs:
  using: composite
  steps:
    - name: Build slurmlab
      id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
      env:
        LAB_FILE: ${{ inputs.file }}
        LAB_SLURM: ${{ inputs.slurm }}
    - name: Restore the image
      id: cache
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.archive }}
    - name: Load or build the image
      id: image
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" image'
      env:
        LAB_FILE: ${{ inputs.file }}
        LAB_SLURM: ${{ inputs.slurm }}
    # Saved now, so that a job whose tests fail still fills the cache.
    - name: Save the image
      if: steps.cache.outputs.cache-hit != 'true' && steps.image.outputs.saved == 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.install.outputs.key }}
        path: ${{ steps.install.outputs.archive }}
    - name: Start the lab
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" up'
      env:
        LAB_FILE: ${{ inputs.file }}
        LAB_SLURM: ${{ inputs.slurm }}
        LAB_NAME: ${{ inputs.name }}
