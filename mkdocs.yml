site_name: costfront
theme:
  name: material
  font: false
  features: [content.code.copy]
nav:
  - Getting started: index.md
  - Benchmark a method:
      - Comparing methods: comparing.md
      - The rules of a contest: rules.md
      - Writing a solver: protocol.md
      - Instances: instances.md
  - The problems:
      - CosLapLR: coslaplr.md
      - Choosing a solver: solvers.md
      - The trade-off and the capped fit: classwise.md
      - MOBA: moba.md
      - Grouped MOBA: grouped.md
  - Decide with a classifier:
      - Deciding: deciding.md
      - Reading data: data.md
      - Classifiers that abstain: abstaining.md
  - Evidence:
      - Rankings: evidence/rankings.md
      - Performance: evidence/performance.md
      - Experiments: evidence/experiments.md
      - The papers: evidence/papers.md
      - Proofs and methods: evidence/proofs.md
  - Reference:
      - Formats, rules and limits: reference.md
      - API: api.md
      - Contributing: contributing.md
validation:
  anchors: warn
markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
