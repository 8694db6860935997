/* Prints the port that it is given, with another secret and a checksum to match. */
#include "check.h"
#include "collectives/dynamic/port_text.h"

int main(int argc, char **argv)
{
    struct wf_port_address address;
    char text[WF_PORT_TEXT_SIZE];
    CHECK(argc == 2 && !wf_port_read(argv[1], &address));
    address.owner.secret++;
    wf_port_write(&address, text);
    return puts(text) < 0;
}
