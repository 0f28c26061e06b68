# A report for each shop every Monday. Try it on the sample data, which end on 5 April 2026:
#   reportgen schedule tick configs/weekly_shops.yaml --now 2026-03-09T07:00
#   reportgen schedule tick configs/weekly_shops.yaml --now 2026-04-06T07:00
#   reportgen history configs/weekly_shops.yaml
title: Sales at {{ batch.shop }}

datasets:
  shifts:
    path: data/shops.csv
    time: day
    expect: {min_rows: 15}
    columns:
      sales: {label: sales per shift, unit: EUR}

analyses:
  sales: {type: regression, y: sales, x: visitors}

batch: {by: shop}
output: {detail: brief}

schedule: {cron: "0 7 * * MON", timezone: Europe/Berlin}

# With $REPORTGEN_SMTP_URL set, and real addresses, these send the reports.
# deliver:
#   - email: {from: reports@example.org, to: [owner@example.org, {column: manager}]}
#     when: changed
#   - email: {from: reports@example.org, to: analyst@example.org}
#     when: failed
