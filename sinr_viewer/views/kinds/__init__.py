"""One module for each way of drawing a field. `views.VIEWS` lists them."""
