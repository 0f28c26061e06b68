"""What every other package builds on: tables, periods, problems and colours."""
