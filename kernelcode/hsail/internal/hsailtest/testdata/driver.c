/* Runs each kernel of kernels.h once. Its launch and input come from stdin, and its output goes to stdout. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct packet {
	uint16_t header, dimensions, group[3], reserved;
	uint32_t grid[3], private_bytes, group_bytes;
	uint64_t rest[4];
};

struct launch {
	struct packet *packet;
	char zeros[96];
	void *arguments;
};

static _Alignas(256) char group_memory[1 << 16];

static void run(const char *name, void (*kernel)(struct launch *, void *)) {
	struct { uint32_t grid[3], group[3], input_bytes, output_bytes; } job;
	fprintf(stderr, "\r%s", name);
	if (fread(&job, sizeof job, 1, stdin) != 1) exit(1);
	_Alignas(16) void *arguments[] = {calloc(job.output_bytes + 1, 1), malloc(job.input_bytes + 1)};
	if (fread(arguments[1], 1, job.input_bytes, stdin) != job.input_bytes) exit(1);

	/* The private variables of all kernels lie side by side. */
	struct packet packet = {.private_bytes = 1 << 15, .group_bytes = sizeof group_memory};
	for (int axis = 0; axis < 3; axis++) {
		packet.grid[axis] = job.grid[axis] ? job.grid[axis] : 1;
		packet.group[axis] = job.group[axis] ? job.group[axis] : 1;
		packet.dimensions += job.grid[axis] != 0;
	}
	struct launch launch = {.packet = &packet, .arguments = arguments};
	kernel(&launch, group_memory);
	fwrite(arguments[0], 1, job.output_bytes, stdout);
	free(arguments[0]);
	free(arguments[1]);
}

int main(void) {
#define KERNEL(name) { extern void name(struct launch *, void *); run(#name, name); }
#include "kernels.h"
	return 0;
}
