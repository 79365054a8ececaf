/* Stands in for libmpi in the extension for one process. A context on MPI_COMM_NULL never calls MPI, so these names
 * only have to exist. When the library starts to use another, importing the package fails and names it. */
#include <stdlib.h>

#define NEVER_CALLED(name)                                                                                             \
    void name(void);                                                                                                   \
    void name(void) { abort(); }

NEVER_CALLED(MPI_Cancel)
NEVER_CALLED(MPI_Comm_f2c)
NEVER_CALLED(MPI_Comm_free)
NEVER_CALLED(MPI_Comm_idup)
NEVER_CALLED(MPI_Comm_rank)
NEVER_CALLED(MPI_Comm_set_errhandler)
NEVER_CALLED(MPI_Comm_size)
NEVER_CALLED(MPI_Error_string)
NEVER_CALLED(MPI_Finalized)
NEVER_CALLED(MPI_Get_count)
NEVER_CALLED(MPI_Ibarrier)
NEVER_CALLED(MPI_Initialized)
NEVER_CALLED(MPI_Irecv)
NEVER_CALLED(MPI_Isend)
NEVER_CALLED(MPI_Query_thread)
NEVER_CALLED(MPI_Request_free)
NEVER_CALLED(MPI_Test)
NEVER_CALLED(MPI_Testsome)

/* Open MPI's constants are the addresses of these. */
char ompi_mpi_byte, ompi_mpi_comm_null, ompi_mpi_errors_return, ompi_request_null;
