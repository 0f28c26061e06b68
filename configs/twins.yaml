title: Do twins rank things alike?
subtitle: Two twins each put the same ten items in order

datasets:
  rankings:
    path: data/twins.csv
    columns:
      twin_1: {label: the first twin's rank}
      twin_2: {label: the second twin's rank}

analyses:
  agreement:
    type: correlation
    title: Agreement between the rankings
    x: twin_1
    y: twin_2
    method: [spearman, kendall]
  ranks:
    type: table
    title: The rankings
    order_by: twin_1
