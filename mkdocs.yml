site_name: costfront
theme:
  name: material
  font: false
  features: [content.code.copy]
nav:
  - Getting started: index.md
  - CosLapLR: coslaplr.md
  - Kernel CosLapLR: kernel.md
  - The graph: graph.md
  - MOBA: moba.md
  - Grouped MOBA: grouped.md
  - Multi-class MOBA: multiclass.md
  - Classifiers that abstain: abstaining.md
  - Choosing a solver: solvers.md
  - Instances: instances.md
  - Comparing: comparing.md
  - Data and limits: data.md
  - The papers: papers.md
  - Performance: performance.md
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
