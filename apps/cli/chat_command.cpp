#include <heed/apps/cli/inputs.h>
#include <heed/apps/cli/interrupt.h>
#include <heed/apps/cli/writing_flags.h>

namespace heed::cli {
namespace {

class ChatCommand final : public ModelCommand {
  Usage usage() override {
    auto all =
        flags("One message to reply to. Without it, each line of standard input is a turn of one conversation",
              {{"--system TEXT", &system_, "The system message. Default: that of the model's template, if it has one"}},
              Columns::Of::sources);
    std::ranges::find(all, "--file FILE", &Flag::name)->help =
        "A table, or one message a line. Each is a chat of its own";
    writing_.add_sampling_flags(all);
    writing_.add_search_flags(all);
    return {.name = "chat",
            .section = Section::using_a_model,
            .summary = "Talk with a chat model",
            .flags = all,
            .examples = {"chat HuggingFaceTB/SmolLM2-135M-Instruct",
                         R"(chat runs/mine "What is a Transformer?" --system "Answer in one sentence.")",
                         "chat runs/mine --file questions.csv --out answers.csv --temperature 0"}};
  }

  void run(const CommonFlags& common) override {
    const WritingOptions options = writing_.options();
    const Pipeline model = open(common, nn::HeadKind::next_token);
    if (system_) conversation_.messages = {{std::string(data::kSystem), data::decode_text(*system_, "--system")}};
    model.chat_each(conversation_.messages, {}, options);  // a model that cannot chat says so before anything is typed
    if (inputs_.chats())
      throw UsageError("--file holds whole chats; to have their last turns written, use `eval MODEL FILE --out`");

    constexpr size_t kChatsAtOnce = 128;
    const InputForm form{.of_table = inputs_.has_file() ? std::optional(data::Wanted::sources) : std::nullopt,
                         .answers = {"prediction"},
                         .most_at_once = kChatsAtOnce};
    inputs_.for_each_batch(model.columns(), form, [&](const std::vector<std::string>& texts) {
      if (!inputs_.has_file()) {
        for (const std::string& text : texts) take_turn(model, text, options, common);
        return;
      }
      for (const Generated& reply :
           inputs_.warned(model.chat_each(conversation_.messages, texts, options, {common.seed, &repeats_}))) {
        inputs_.answer({{reply.text}}, escape_line_breaks(reply.text));
        if (common.json) print_written(reply);
      }
    });
  }

  // At a terminal, Ctrl-C ends the reply, and a message that is refused does not end the conversation.
  void take_turn(const Pipeline& model, const std::string& text, const WritingOptions& options,
                 const CommonFlags& common) try {
    std::optional<DeferInterrupt> deferred;
    if (inputs_.is_typed()) deferred.emplace();
    Drawing drawing{common.seed, &repeats_};
    drawing.on_text = [&](const std::string& piece) {
      if (!common.json) print_text(data::printable(inputs_.are_lines() ? escape_line_breaks(piece) : piece));
    };
    drawing.is_enough = interrupt_requested;
    const Warned<Generated> reply = model.chat(conversation_, text, options, drawing);
    common.json ? print_written(reply) : print_text("\n");
    inputs_.warned(reply);
    if (reply.stop_reason == nn::StopReason::max_tokens && !common.json)
      note("[stopped at token {}: the limit of --max-tokens, or of the context]", reply.ids.size());
    if (interrupt_requested() && !was_ctrl_c()) throw Interrupted("Interrupted");
  } catch (const Interrupted&) {
    throw;
  } catch (const Error& error) {
    if (!inputs_.is_typed()) throw;
    report(Level::error, error.what());
  }

  WritingFlags writing_;
  std::optional<std::string> system_;
  Conversation conversation_;
  std::map<std::string, uint64_t> repeats_;
};

const Registered<ChatCommand> kChat;

}  // namespace
}  // namespace heed::cli
