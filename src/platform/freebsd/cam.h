/* What CAM, the layer under ada, da and nda disks, knows of one. Nothing is sent to the disk. */
#ifndef RAWIO_PLATFORM_FREEBSD_CAM_H
#define RAWIO_PLATFORM_FREEBSD_CAM_H

#include "result/stack.h"

/* Adds its firmware and its link. Only root may ask. */
void cam_describe(struct layer *disk);

#endif
