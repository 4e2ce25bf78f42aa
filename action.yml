name: Digestbot
description: Posts a digest of merged work, and carries out the commands that are commented on it.
branding: { icon: book-open, color: green }

inputs:
  token:
    description: One that reaches the whole organisation also posts the hub's digests.
    default: ${{ github.token }}
  period:
    description: Such as 2025-09, 2025-W37 or v1.2.0. By default, the last one that is over.
    required: false
  model:
    description: The editor's model, as PROVIDER:NAME. Without one, the built-in writer words the digest.
    required: false
  api-key:
    description: The key of the model's provider.
    required: false

outputs:
  url:
    description: The address of the post.
    value: ${{ steps.digest.outputs.url }}

runs:
  using: composite
  steps:
    # Both steps run outside the workspace, whose files are not ours to import or to take settings from.
    - name: Install Digestbot
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        if [[ ! -x digestbot/bin/digestbot ]]; then
          python3 -m venv digestbot
          digestbot/bin/pip install --quiet --disable-pip-version-check \
            --constraint "$GITHUB_ACTION_PATH/requirements.txt" "$GITHUB_ACTION_PATH"
        fi
    - name: Post the digest, or answer its comments
      id: digest
      shell: bash
      working-directory: ${{ runner.temp }}
      run: digestbot/bin/digestbot action
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_PERIOD: ${{ inputs.period }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_API_KEY: ${{ inputs.api-key }}
