site_name: costfront
theme:
  name: material
  font: false
  features: [content.code.copy]
nav:
  - Getting started: index.md
  - Benchmark an algorithm:
      - MOBA: moba.md
      - Grouped MOBA: grouped.md
  - Benchmark a solver:
      - CosLapLR: coslaplr.md
      - Choosing a solver: solvers.md
      - The protocol for solvers: protocol.md
  - Then compare either:
      - Comparing methods: comparing.md
      - Instances: instances.md
      - Rankings: rankings.md
  - Decide with a classifier:
      - Deciding: deciding.md
      - Classifiers that abstain: abstaining.md
      - Data and limits: data.md
  - Reference:
      - Performance: performance.md
      - The papers: papers.md
      - API reference: api.md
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
