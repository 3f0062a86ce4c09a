site_name: hearts-env
site_description: The card game Hearts for reinforcement learning
strict: true
use_directory_urls: false  # So that the built site also opens from disk.
exclude_docs: /site/

nav:
  - Getting started: index.md
  - The environment:
      - Rules: rules.md
      - PettingZoo: environment.md
      - observations.md
      - batches.md
      - integrations.md
  - Agents:
      - players.md
      - expert.md
      - networks.md
      - text.md
      - Export: export.md
      - table.md
  - Training:
      - Self-play: training.md
      - algorithms.md
      - extending.md
      - saved-games.md
  - Evaluation:
      - evaluation.md
      - compare.md
      - exploitability.md
      - partnerships.md
      - analysis.md
  - Reference:
      - Overview: reference/index.md
      - reference/commands.md
      - reference/game.md
      - reference/batches.md
      - reference/gymnasium.md
      - reference/agents.md
      - reference/training.md
      - reference/algorithms.md
      - reference/evaluation.md
      - reference/analysis.md
      - reference/exploitability.md
      - reference/records.md
  - Project:
      - speed.md
      - development.md
      - changelog.md
not_in_nav: /examples/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The site needs no network.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: red }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: red }

extra_css: [wide.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

hooks: [docs/site/hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            extensions: [docs/site/attributes.py]
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, warn_unknown_params: true }
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
            line_length: 88
