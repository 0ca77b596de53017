site_name: costfront
theme:
  name: material
  font: false
  features: [content.code.copy]
nav:
  - Getting started: index.md
  - Guides:
      - Comparing methods: comparing.md
      - The protocol for solvers: protocol.md
      - Instances: instances.md
      - Choosing a solver: solvers.md
      - From a file to a decision: deciding.md
      - Classifiers that abstain: abstaining.md
      - Data and limits: data.md
  - The problems:
      - CosLapLR: coslaplr.md
      - The graph: graph.md
      - Kernel CosLapLR: kernel.md
      - MOBA: moba.md
      - Grouped MOBA: grouped.md
      - Multi-class MOBA: multiclass.md
  - Proofs and measurements:
      - Rankings: rankings.md
      - Performance: performance.md
      - Guarantees on new data: guarantees.md
      - The papers: papers.md
  - API reference: api.md
  - Upgrading: upgrading.md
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
