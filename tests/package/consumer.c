/* A user's program, built outside the project: it passes one frame and prints the release. */
#include <framepass/framepass.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    char sent[] = "a frame", received[sizeof sent] = "";
    fpass_memory source = FPASS_INIT(fpass_memory, .plane = {{.data = sent}});
    fpass_memory target = FPASS_INIT(fpass_memory, .plane = {{.data = received}});
    fpass_endpoint *cpu = NULL;
    fpass_channel *channel = NULL;

    if (fpass_cpu_open(NULL, &cpu) != FPASS_OK ||
        fpass_channel_create(&FPASS_INIT(fpass_channel_desc, .writer = cpu, .reader = cpu,
                                         .format = FPASS_R8, .width = 4, .height = 2),
                             &channel) != FPASS_OK ||
        fpass_send(channel, FPASS_NO_QUEUE, FPASS_FOREVER, &source, NULL) != FPASS_OK ||
        fpass_receive(channel, FPASS_NO_QUEUE, FPASS_FOREVER, &target, NULL) != FPASS_OK) {
        fprintf(stderr, "%s\n", fpass_last_error());
        return 1;
    }
    printf("%s through framepass %s\n", received, fpass_version());
    fpass_channel_destroy(&channel);
    fpass_endpoint_destroy(&cpu);
    return strcmp(sent, received) != 0;
}
