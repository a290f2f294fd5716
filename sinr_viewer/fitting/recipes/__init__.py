"""One module for each way of learning. `fitting.table` lists the recipes that users can name."""
