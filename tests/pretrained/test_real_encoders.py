"""BERT and its relatives give what `transformers` gives."""

import subprocess

import pytest
import torch
import transformers

F32 = ["--precision", "f32"]
BERT, MULTILINGUAL = "google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased"
ROBERTA, XLM_ROBERTA = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTITIES, SENTENCES = "dslim/bert-base-NER", "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "Time flies like an arrow; fruit flies like a banana.",
    "Hà Nội là thủ đô của Việt Nam, và trời hôm nay rất đẹp.",
    "It isn't the worst film of 2003, but I wouldn't watch it again.",
    "Angela Merkel met Tim Cook of Apple in New York, and spoke German with O'Neill.",
    "ok",
]
MASKED = ["Time flies like an {0}.", "Hà Nội là {0} đô của Việt {0}.", "{0} is the capital of France, they say."]


def open_both(auto_class, folder):
    model = auto_class.from_pretrained(folder, dtype=torch.float32)
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def answers(heed, command, folder, texts, *flags):
    return zip(texts, heed.json_lines(command, folder, *F32, *flags, stdin="\n".join(texts)), strict=True)


@pytest.mark.parametrize("name", [BERT, MULTILINGUAL, ROBERTA, XLM_ROBERTA])
@torch.no_grad()
def test_guesses_and_vectors(heed, snapshot, agree, name):
    model, tokenizer = open_both(transformers.AutoModelForMaskedLM, snapshot(name))
    texts = [text.format(tokenizer.mask_token) for text in MASKED]
    for text, ours in answers(heed, "fill", snapshot(name), texts, "--top-k", 1000):
        inputs = tokenizer(text, return_tensors="pt")
        rows = model(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id].double().log_softmax(-1)
        for guesses, theirs in zip(ours["masks"], rows, strict=True):
            ids = [guess["id"] for guess in guesses]
            assert ids[:5] == theirs.topk(5).indices.tolist()
            logs = torch.tensor([guess["probability"] for guess in guesses], dtype=torch.float64).log()
            agree(f"{name}: fill, log-probabilities", logs, theirs[ids])
    for text, ours in answers(heed, "embed", snapshot(name), TEXTS):
        vectors = model.base_model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        agree(f"{name}: embed", ours["vector"], vectors.mean(0))


@torch.no_grad()
def test_classes(heed, snapshot, agree):
    model, tokenizer = open_both(transformers.AutoModelForSequenceClassification, snapshot(SENTIMENT))
    for text, ours in answers(heed, "classify", snapshot(SENTIMENT), [*TEXTS, " ".join(TEXTS * 10)]):
        theirs = model(**tokenizer(text, truncation=True, return_tensors="pt")).logits[0].double().log_softmax(-1)
        assert ours["label"] == model.config.id2label[theirs.argmax().item()]
        logs = torch.tensor([ours["probabilities"][label] for label in model.config.id2label.values()]).log()
        agree(f"{SENTIMENT}: classify, log-probabilities", logs, theirs)


@torch.no_grad()
def test_entities(heed, snapshot, agree):
    tag = transformers.pipeline("token-classification", snapshot(ENTITIES), aggregation_strategy="first")
    found = set()
    for text, ours in answers(heed, "tag", snapshot(ENTITIES), TEXTS):
        theirs = [(entity["entity_group"], entity["start"], entity["end"]) for entity in tag(text)]
        assert [(entity["tag"], entity["start"], entity["end"]) for entity in ours["entities"]] == theirs, text
        found.update(name for name, _, _ in theirs)
    assert found == {"PER", "ORG", "LOC", "MISC"}
    for text, ours in answers(heed, "embed", snapshot(ENTITIES), TEXTS):
        vectors = tag.model.base_model(**tag.tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        agree(f"{ENTITIES}: embed", ours["vector"], vectors.mean(0))


@torch.no_grad()
def test_sentence_vectors(heed, snapshot, agree):
    """As the model's card has it: the mean over 256 tokens at most, scaled to length 1."""
    model, tokenizer = open_both(transformers.AutoModel, snapshot(SENTENCES))
    vectors = []
    for text, ours in answers(heed, "embed", snapshot(SENTENCES), [*TEXTS, " ".join(TEXTS * 5)]):
        mean = (
            model(**tokenizer(text, truncation=True, max_length=256, return_tensors="pt")).last_hidden_state[0].mean(0)
        )
        vectors.append(mean / mean.norm())
        agree(f"{SENTENCES}: embed", ours["vector"], vectors[-1])
    cosine = heed.json("similar", snapshot(SENTENCES), *TEXTS[:2], *F32)["cosine"]
    agree(f"{SENTENCES}: similar", cosine, vectors[0] @ vectors[1])


@pytest.mark.parametrize("name", [BERT, ROBERTA, XLM_ROBERTA])
def test_gradients_at_a_mask(snapshot, agree_in_gradients, name):
    """The pad token's row gets a gradient from the tied head, and none from being looked up."""
    model, tokenizer = open_both(transformers.AutoModelForMaskedLM, snapshot(name))
    model = model.double()  # so that the error is heed's alone
    text = f"The cat{tokenizer.pad_token} sat on the {tokenizer.mask_token} all day."
    inputs = tokenizer(text, return_tensors="pt")
    whole = tokenizer(text.replace(tokenizer.mask_token, "table"), return_tensors="pt").input_ids
    loss = model(**inputs, labels=whole.where(inputs.input_ids == tokenizer.mask_token_id, -100)).loss
    agree_in_gradients(name, snapshot(name), text, "table", model, loss)


def test_gradients_of_a_classifier(snapshot, agree_in_gradients):
    model, tokenizer = open_both(transformers.AutoModelForSequenceClassification, snapshot(SENTIMENT))
    label = torch.tensor([model.config.label2id["POSITIVE"]])
    loss = model(**tokenizer(TEXTS[2], return_tensors="pt"), labels=label).loss
    agree_in_gradients(SENTIMENT, snapshot(SENTIMENT), TEXTS[2], "POSITIVE", model, loss)


def test_gradients_of_a_tagger(snapshot, agree_in_gradients):
    model, tokenizer = open_both(transformers.AutoModelForTokenClassification, snapshot(ENTITIES))
    text, tags = "Paul left Paris today", "B-ORG O B-LOC B-MISC"
    labels = torch.tensor([[-100, *(model.config.label2id[tag] for tag in tags.split()), -100]])
    loss = model(**tokenizer(text, return_tensors="pt"), labels=labels).loss
    agree_in_gradients(ENTITIES, snapshot(ENTITIES), text, tags, model, loss)


def test_the_first_program_of_the_librarys_manual(heed):
    label, chance = subprocess.check_output([heed.binary.with_name("manual_program")], text=True).split()
    theirs = transformers.pipeline("text-classification", SENTIMENT)("A gripping film, from start to finish.")[0]
    assert (label, chance) == (theirs["label"], f"{theirs['score']:.3f}") == ("POSITIVE", "1.000")


@torch.no_grad()
def test_a_cross_encoder(heed, snapshot):
    folder = snapshot("cross-encoder/ms-marco-MiniLM-L6-v2")
    model, tokenizer = open_both(transformers.AutoModelForSequenceClassification, folder)
    for text, ours in answers(heed, "classify", folder, [f"What flies like an arrow?\t{text}" for text in TEXTS]):
        theirs = model(**tokenizer(*text.split("\t"), return_tensors="pt")).logits.item()
        assert ours["score"] == pytest.approx(theirs, abs=1e-3)
