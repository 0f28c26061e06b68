# A cross-table and a logistic regression.
title: Who survived the Titanic

datasets:
  people:
    path: data/titanic.csv
    columns:
      survived: {label: survival}
      sex: {levels: [Male, Female]}

analyses:
  classes: {type: crosstab, x: class, y: survived}
  model:
    type: logistic
    y: survived
    event: Yes
    x: [class, sex, age]
    interactions: [[sex, class]]
    predict: {class: 3rd, sex: Female, age: Adult}
