title: Cookie sales
subtitle: Do the two brands compete for the same buyers?

datasets:
  sales:
    path: data/cookies.csv
    columns:
      brand_x: {label: Brand X sales, unit: packs}
      brand_y: {label: Brand Y sales, unit: packs}

analyses:
  summary:
    type: describe
    title: Sales of each brand
  link:
    type: correlation
    title: How the two move together
    x: brand_x
    y: brand_y
  model:
    type: regression
    title: Predicting Brand Y from Brand X
    y: brand_y
    x: brand_x
    predict: {brand_x: 5500}
    solve: {brand_y: 5400}
  planning:
    type: text
    title: For planning
    body: |
      When Brand X sells 5,500 packs, expect **{{ model.estimate("prediction", 1) }} packs** of Brand Y, and allow
      for anything from {{ model.estimate("prediction", 1).interval }}.

      The slope of {{ model.estimate("coefficient", "brand_x") }} is close to −1, so total sales hardly change as
      one brand gains on the other.
