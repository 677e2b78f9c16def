#pragma once

#include "fault_layer.hpp"
#include "rig.hpp"

/// A Rig under the fault layer, which starts and ends with no fault injected.
class LayerRig : public Rig {
public:
    void SetUp() override {
        ASSERT_TRUE(fault_layer::is_loaded()) << "OPENCL_LAYERS must name libcleat-fault-layer.so";
        fault_layer::inject({});
    }

    void TearDown() override {
        fault_layer::inject({});
        Rig::TearDown();
    }
};
