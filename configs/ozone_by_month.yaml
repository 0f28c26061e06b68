title: Ozone and heat in New York
subtitle: Summer 1973

params: {max_wind: 25}

datasets:
  days:
    path: data/airquality.csv
    derive:
      month_of_year: monthname(make_date(1973, Month::INTEGER, 1))
    where: Wind <= $max_wind
    id: Day
    columns:
      Ozone: {label: ozone, unit: ppb}
      Temp: {label: temperature, unit: °F}
      month_of_year: {label: month, levels: [May, June, July, August, September]}

analyses:
  levels: {type: describe, columns: Ozone}
  heat: {type: correlation, x: Temp, y: Ozone, method: spearman}
  season: {type: plot, x: Temp, y: Ozone, group: month_of_year, scope: overview}

batch: {by: month_of_year}
