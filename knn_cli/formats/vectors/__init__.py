"""The files of vector search: binary arrays, word vectors, and lists of neighbours."""
