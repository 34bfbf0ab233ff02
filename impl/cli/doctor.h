/* reblas doctor: checks this machine's GPUs and libraries. */
#ifndef REBLAS_CLI_DOCTOR_H
#define REBLAS_CLI_DOCTOR_H

int execute_doctor_command(int count, char **arguments);

#endif
