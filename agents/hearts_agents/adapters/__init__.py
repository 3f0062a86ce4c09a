"""Hearts in other libraries' terms: Gymnasium (`single_seat`, `vector`) and OpenSpiel (`openspiel`)."""
