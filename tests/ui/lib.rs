//! Empty. trybuild passes the choice of VM on to its cases only through a library of the package under test.
