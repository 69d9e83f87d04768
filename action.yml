name: prlake backport gate
description: Reports which release branches lack which fixes, and fails if a wanted fix is missing.
branding:
  icon: git-branch
  color: blue

inputs:
  version:
    description: The release of prlake to run, such as 0.1.0.
    required: true
  checksum:
    description: The SHA-256 of that release's file SHA256SUMS, or of its archive for this runner.
    required: true
  branch:
    description: The branches, versions or tags to judge, separated by commas or spaces. The default is every maintained branch.
    default: ""
  fail-on:
    description: The verdicts of a wanted fix that fail the job, or `none` to only report.
    default: gap,pending,unknown
  trunk:
    description: The trunk, if it is neither the default branch nor named in prlake.toml.
    default: ""
  arguments:
    description: More flags of `prlake backport-gaps`, one a line, such as `--scope=wanted`.
    default: ""
  path:
    description: The folder that actions/checkout filled.
    default: "."
  token:
    description: A token that may read the repository.
    default: ${{ github.token }}
  cache:
    description: Whether to keep the lake in the cache of GitHub Actions.
    default: "true"
  download-url:
    description: The address of the folder with the release's files. The default is the release in this action's repository.
    default: ""

outputs:
  gate:
    description: "`passed`, `failed`, or `off` with `fail-on: none`. It is empty after an error."
    value: ${{ steps.report.outputs.gate }}
  lake:
    description: The lake's folder, for `prlake --lake` in later steps.
    value: ${{ steps.fetch.outputs.lake }}

# Inputs reach the scripts only as variables, so that none can be run as code.
runs:
  using: composite
  steps:
    # This comes first, because `github.action_repository` may name a nested action once one has run.
    - name: Install prlake
      id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_CHECKSUM: ${{ inputs.checksum }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - name: Fetch the branches
      id: fetch
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/fetch.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_TRUNK: ${{ inputs.trunk }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        ARCHIVE_CHECKSUM: ${{ steps.install.outputs.checksum }}
        BASE_REF: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}

    - name: Restore the lake
      if: inputs.cache != 'false'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.fetch.outputs.lake }}
        key: ${{ steps.fetch.outputs.key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.fetch.outputs.key }}

    - name: Write the report
      id: report
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/report.sh"
      env:
        INPUT_TRUNK: ${{ inputs.trunk }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        RUN_BRANCH: ${{ steps.fetch.outputs.branch }}
        IS_PROPOSED: ${{ steps.fetch.outputs.is-proposed }}

    # A pull request's lake has commits and settings that may never be merged.
    - name: Save the lake
      if: inputs.cache != 'false' && steps.fetch.outputs.is-proposed != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.fetch.outputs.lake }}
        key: ${{ steps.fetch.outputs.key }}${{ github.run_id }}-${{ github.run_attempt }}

    - name: Apply the gate
      if: steps.report.outputs.gate != 'passed' && steps.report.outputs.gate != 'off'
      shell: bash
      run: |
        echo "::error title=Missing backports::A release branch lacks a wanted fix. The job summary lists them."
        exit 1
