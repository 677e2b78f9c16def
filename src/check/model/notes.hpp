#pragma once

#include <memory>

namespace cleat::model {

/// What others keep about a thing for as long as it lives: one value for each type that they ask for. A rule
/// uses a private type, so its notes are its own. They are no part of the model, so a constant thing takes
/// them.
class Notes {
public:
    template <class T>
    T* find() const {
        for (Node* node = first_.get(); node; node = node->next.get()) {
            if (node->key == &key_of<T>) return &static_cast<Typed<T>*>(node)->value;
        }
        return nullptr;
    }

    /// Starts as T{}.
    template <class T>
    T& of() const {
        T* known = find<T>();
        return known ? *known : add<T>();
    }

private:
    struct Node {
        virtual ~Node() = default;
        const void* key = nullptr;
        std::unique_ptr<Node> next;
    };
    template <class T>
    struct Typed final : Node {
        T value{};
    };
    template <class T>
    static inline char key_of = 0;

    template <class T>
    [[gnu::noinline]] T& add() const {
        auto node = std::make_unique<Typed<T>>();
        T& value = node->value;
        node->key = &key_of<T>;
        node->next = std::move(first_);
        first_ = std::move(node);
        return value;
    }

    mutable std::unique_ptr<Node> first_;
};

}  // namespace cleat::model
