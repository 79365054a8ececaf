/* As much of MPI's interface as the library uses, for building the Python package on a machine without MPI. None of it
 * is ever called: see ../mpi_absent.c. */
#ifndef BARGE_NO_MPI_H
#define BARGE_NO_MPI_H

typedef int MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Fint, MPI_Request;

typedef struct MPI_Status {
    int MPI_SOURCE;
} MPI_Status;

enum { MPI_SUCCESS = 0, MPI_ANY_SOURCE = -1, MPI_MAX_ERROR_STRING = 256 };
enum { MPI_COMM_NULL, MPI_COMM_WORLD, MPI_REQUEST_NULL, MPI_BYTE, MPI_ERRORS_RETURN };
enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE };
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)

int MPI_Abort(MPI_Comm communicator, int code);
int MPI_Cancel(MPI_Request *request);
MPI_Comm MPI_Comm_f2c(MPI_Fint handle);
int MPI_Comm_free(MPI_Comm *communicator);
int MPI_Comm_idup(MPI_Comm communicator, MPI_Comm *copy, MPI_Request *request);
int MPI_Comm_rank(MPI_Comm communicator, int *rank);
int MPI_Comm_set_errhandler(MPI_Comm communicator, MPI_Errhandler handler);
int MPI_Comm_size(MPI_Comm communicator, int *size);
int MPI_Error_string(int code, char *text, int *length);
int MPI_Finalize(void);
int MPI_Finalized(int *flag);
int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count);
int MPI_Ibarrier(MPI_Comm communicator, MPI_Request *request);
int MPI_Init_thread(int *count, char ***arguments, int wanted, int *granted);
int MPI_Initialized(int *flag);
int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm communicator, MPI_Request *request);
int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm communicator,
              MPI_Request *request);
int MPI_Query_thread(int *granted);
int MPI_Request_free(MPI_Request *request);
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status);
int MPI_Testsome(int count, MPI_Request *requests, int *finished, int *indices, MPI_Status *statuses);

#endif
