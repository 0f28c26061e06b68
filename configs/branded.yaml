# A theme: colour, logo, footer, style sheet and templates, and every format. docs/themes.md explains each.
title: Stopping distances
subtitle: Fifty cars of the 1920s
author: Road safety team

datasets:
  cars:
    path: data/cars.csv
    columns:
      speed: {label: speed, unit: mph}
      dist: {label: stopping distance, unit: ft}

analyses:
  model: {type: regression, y: dist, x: speed}

output:
  formats: [html, pdf, docx, xlsx, svg]
  theme:
    accent: "#0b6e4f"
    logo: theme/logo.png
    footer: Example Motors · For internal use
    css: theme/house.css
    templates: theme/templates
