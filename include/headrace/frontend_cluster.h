/* The front end's hooks for clusters. The engine has the master and the worker, and the front end
 * gives them a transport. Like frontend.h, it is not installed. */
#ifndef HEADRACE_FRONTEND_CLUSTER_H
#define HEADRACE_FRONTEND_CLUSTER_H

#include "headrace/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* One task. Any number of threads may call it at once. */
typedef struct HR_Server HR_Server;
/* A stream of bytes each way, between two servers. One thread reads it, and one writes it. */
typedef struct HR_Link HR_Link;

/* `patience_ms` is how long a task may take to come up, and `idle_ms` how long a session lasts that
 * is neither used nor attended. */
HR_Server* HR_NewServer(const void* server_def, size_t length, size_t most_message_bytes,
                        int64_t patience_ms, int64_t idle_ms, TF_Status* status);
/* Cancels what is running, closes the links and frees the task's state. */
void HR_StopServer(HR_Server* server);
/* Stops it too. */
void HR_DeleteServer(HR_Server* server);

/* One RPC of TensorFlow's MasterService, such as "RunStep", or "Attend": given a
 * CloseSessionRequest, that promises to close the session if its client goes. The status's message
 * is UTF-8. */
void HR_ServerCall(HR_Server* server, const char* method, const void* request, size_t length,
                   HR_Cancellation* cancellation, TF_Buffer* response, TF_Status* status);
/* Call it now and then. */
void HR_ServerCloseIdleSessions(HR_Server* server);

/* A link for a connection that has come in. */
HR_Link* HR_ServerAccept(HR_Server* server, const char* address, TF_Status* status);
/* Waits for a link that should be connected to its address. NULL once the server has stopped. */
HR_Link* HR_ServerNextToDial(HR_Server* server);

const char* HR_LinkAddress(const HR_Link* link);
/* Waits for bytes to send, and returns how many there are, or zero once the link is closed. */
size_t HR_LinkWait(HR_Link* link);
/* Takes that many of them, or fewer. */
void HR_LinkRead(HR_Link* link, void* bytes, size_t length, TF_Status* status);
/* Gives it bytes that have arrived. */
void HR_LinkWrite(HR_Link* link, const void* bytes, size_t length);
void HR_LinkClose(HR_Link* link, TF_Code code, const char* message);
/* Sets `status` to why the link is closed, if it is. */
void HR_LinkStatus(HR_Link* link, TF_Status* status);
void HR_DeleteLink(HR_Link* link);

/* A session whose master is `server`, which it knows as `target`. `config` is a serialized
 * ConfigProto. */
TF_Session* HR_NewServerSession(TF_Graph* graph, HR_Server* server, const char* target,
                                const void* config, size_t length, TF_Status* status);
/* A session whose master is elsewhere. `call` makes an RPC: its inputs are the method, the request
 * and a timeout in milliseconds, and its output is the response. `release` is called exactly once.
 */
TF_Session* HR_NewRemoteSession(TF_Graph* graph, const char* target, const void* config,
                                size_t length, HR_HostFunction call, void* arg,
                                void (*release)(void* arg), TF_Status* status);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
