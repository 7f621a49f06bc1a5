#include "core/exchange/json_records.h"

#include "core/base/text.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <new>
#include <utility>

namespace wg {
namespace {

// Far past any real trace. They bound the stack and the memory that a hostile file can take.
constexpr int deepest = 64;
constexpr std::size_t largestRecord = 16 << 20;

[[noreturn]] void refuseSize() {
    fail("One of its events is larger than {}, which is the limit.", formatBytes(largestRecord));
}

/// As RapidJSON wants a stream.
class Input {
public:
    using Ch = char;

    explicit Input(GzipFile& file) : file_(file) { refill(); }

    char Peek() const { return *at_; }
    char Take() {
        const char taken = *at_;
        ++at_;
        if (at_ == end_) {
            refill();
        }
        return taken;
    }
    std::size_t Tell() const { return passed_ + (at_ - buffer_.data()); }
    static char* PutBegin() { return nullptr; }
    static void Put(char /*c*/) {}
    static std::size_t PutEnd(char* /*begin*/) { return 0; }

    /// The parser holds a whole text before it hands it over, so the limit has to be kept here.
    void noteProgress() { sinceProgress_ = 0; }
    bool hasEnded() const { return ended_; }

private:
    /// After the end, the buffer is one null character for ever.
    void refill() {
        std::size_t size = 0;
        if (!ended_) {
            passed_ += end_ - buffer_.data();
            size = file_.read(buffer_).size();
        }
        sinceProgress_ += size;
        if (sinceProgress_ > largestRecord) {
            refuseSize();
        }
        ended_ = size == 0;
        if (ended_) {
            buffer_[0] = '\0';
        }
        at_ = buffer_.data();
        end_ = at_ + std::max<std::size_t>(size, 1);
    }

    GzipFile& file_;
    std::vector<char> buffer_ = std::vector<char>(1 << 18);
    const char* at_ = nullptr;
    const char* end_ = buffer_.data();
    std::size_t passed_ = 0; ///< The bytes before those in the buffer.
    std::size_t sinceProgress_ = 0;
    bool ended_ = false;
};

/// Gathers the parser's keys and values into records. Each function returns whether to go on.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how RapidJSON's handlers work
class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
public:
    Handler(Input& input, const JsonVisitor& visit) : input_(input), visit_(visit) {}

    bool Key(const char* text, unsigned size, bool /*copy*/) {
        if (objects_ == 0) {
            section_.assign(text, size);
        }
        current().setKey({text, size});
        isShapes_ = objects_ > 0 && std::string_view(text, size) == "Input Dims";
        return checkSize();
    }
    bool String(const char* text, unsigned size, bool /*copy*/) {
        if (!shapes_.empty()) {
            return addToShapes({text, size});
        }
        current().add({text, size});
        if (objects_ == 0) {
            finishRecord();
        }
        return checkSize();
    }
    bool RawNumber(const char* text, unsigned size, bool copy) { return String(text, size, copy); }

    bool StartObject() {
        if (depth_ == 0) {
            isOneList_ = false;
            return enter();
        }
        if (objects_ == 0) {
            own_.clear();
        }
        ++objects_;
        return enter();
    }
    bool EndObject(unsigned /*members*/) {
        --depth_;
        if (depth_ == 0) {
            return true;
        }
        --objects_;
        if (objects_ == 0) {
            finishRecord();
        }
        return true;
    }
    bool StartArray() {
        if (std::exchange(isShapes_, false) && shapes_.empty()) {
            depthOfShapes_ = depth_;
            shapes_ = "[";
        } else if (!shapes_.empty()) {
            addToShapes("[");
        }
        return enter();
    }
    bool EndArray(unsigned /*elements*/) {
        --depth_;
        if (!shapes_.empty()) {
            shapes_ += ']';
            if (depth_ == depthOfShapes_) {
                current().add(std::exchange(shapes_, {}));
            }
        }
        return true;
    }

    /// Chrome's format lets a bare list go without its end.
    bool mayEndHere() const { return isOneList_ && depth_ == 1; }

private:
    JsonRecord& current() { return objects_ > 1 ? inner_ : own_; }
    bool enter() {
        ++depth_;
        if (depth_ > deepest) {
            fail("It is nested more than {} levels deep, which is the limit.", deepest);
        }
        return true;
    }
    bool addToShapes(std::string_view text) {
        shapes_.append(shapes_.back() == '[' ? "" : ", ").append(text);
        return checkSize();
    }
    bool checkSize() {
        input_.noteProgress();
        if (current().bytes() + shapes_.size() > largestRecord) {
            refuseSize();
        }
        return true;
    }
    void finishRecord() {
        visit_(section_, own_, inner_);
        own_.clear();
        inner_.clear();
        isShapes_ = false;
    }

    Input& input_;
    const JsonVisitor& visit_;
    std::string section_;
    JsonRecord own_;
    JsonRecord inner_;
    int depth_ = 0;   ///< The objects and lists that are open.
    int objects_ = 0; ///< The objects that are open, but for one that is the whole file.
    bool isOneList_ = true;
    bool isShapes_ = false; ///< The latest key is theirs.
    std::string shapes_;    ///< Empty outside their list.
    int depthOfShapes_ = 0;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

/// RapidJSON's own allocator returns null when memory runs out, and the parser then crashes.
struct ThrowingAllocator : rapidjson::CrtAllocator {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
    void* Realloc(void* old, std::size_t oldSize, std::size_t newSize) {
        void* memory = CrtAllocator::Realloc(old, oldSize, newSize);
        if (!memory && newSize > 0) {
            throw std::bad_alloc();
        }
        return memory;
    }
};

} // namespace

std::string readJsonRecords(GzipFile& file, const JsonVisitor& visit) {
    using namespace rapidjson;
    Input bytes(file);
    EncodedInputStream<UTF8<>, Input> input(bytes);
    Handler handler(bytes, visit);
    // A time in microseconds since 1970 has more digits than a double holds.
    constexpr unsigned flags =
        kParseNumbersAsStringsFlag | kParseNanAndInfFlag | kParseTrailingCommasFlag;
    GenericReader<UTF8<>, UTF8<>, ThrowingAllocator> reader;
    const ParseResult result = reader.Parse<flags>(input, handler);
    if (file.isDamaged()) {
        return "its compression is damaged or cut short";
    }
    if (result || (bytes.hasEnded() && handler.mayEndHere())) {
        return "";
    }
    if (bytes.hasEnded()) {
        return "it is cut short";
    }
    return fmt::format("it stops being JSON near byte {} ({})", formatCount(result.Offset()),
                       GetParseError_En(result.Code()));
}

} // namespace wg
