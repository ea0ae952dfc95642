site_name: Rubrika
strict: true
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            show_if_no_docstring: true
            filters: ["!^_"]
nav:
  - index.md
  - tutorial.md
  - Where to start: [start/library.md, start/newsroom.md, start/notebook.md]
  - Files: [guide/corpora.md, guide/schemes.md, guide/marc.md, guide/results.md]
  - Models:
      - guide/training.md
      - guide/few-labels.md
      - guide/embedding.md
      - guide/languages.md
      - guide/queries.md
      - guide/trust.md
      - guide/spam.md
  - Quality:
      - guide/evaluation.md
      - guide/reports.md
      - guide/comparing.md
      - guide/audit.md
      - guide/learning.md
      - guide/selection.md
      - guide/exploring.md
  - The desk: [guide/desk.md, guide/review.md, guide/search.md, guide/deploying.md, guide/annif.md]
  - Programming: [guide/python.md, guide/experts.md, guide/cluster.md]
  - The papers: [papers/winnow.md, papers/itemsets.md, papers/skat.md]
  - glossary.md
  - results.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/api.md
      - reference/serving.md
      - reference/formats.md
      - reference/scheme-formats.md
      - reference/result-formats.md
      - reference/profiles.md
      - reference/policy.md
      - reference/measures.md
      - reference/recipes.md
      - reference/experts.md
      - reference/queries.md
      - reference/studies.md
      - reference/scikit-learn.md
      - reference/dask.md
      - reference/experiment.md
