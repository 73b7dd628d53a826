/* Answers rows that lie on the device already, with the whole model as one TorchScript module. */
#ifndef PHASM_RUNTIME_DEVICE_H
#define PHASM_RUNTIME_DEVICE_H

struct device_model;

/* Accepts null. */
void device_model_free(struct device_model *model);

#endif
