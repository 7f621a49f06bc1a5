// What a program can do with the stand-in for CUDA. A kernel's nanoseconds tell it from the others.
#pragma once

extern "C" {

/// Loads the collector, as the driver does.
void standInStart();
void standInLaunch(unsigned nanoseconds);
void standInDownload();
void standInProfile(int isOn);

/// Adds a kernel to the one graph.
void standInCapture(unsigned nanoseconds);
void standInInstantiateAndLaunch();
}
