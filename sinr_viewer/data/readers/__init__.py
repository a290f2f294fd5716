"""One module for each family of formats. Each gives named arrays on a domain, and `formats` lists them."""
