"""Real encoders of each architecture, with random weights and a few thousand of them."""

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from kibun import corpus
from kibun.text import normalize

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}


def characters():
    return sorted(set(normalize((corpus.FOLDER / "posts.tsv").read_text("utf-8"))) - {" "})


def save_japanese_bert(folder):
    """Tohoku BERT's shape: WordPiece over words that MeCab splits with IPAdic."""
    folder.mkdir(parents=True)
    pieces = [*SPECIAL, "今日", "楽しい", *characters(), *(f"##{each}" for each in characters())]
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf-8")
    options = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": "ipadic"}}
    transformers.BertJapaneseTokenizer(str(folder / "vocab.txt"), **options).save_pretrained(folder)
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **SIZES)).save_pretrained(folder)
    return folder


def save_modernbert(folder):
    """ModernBERT-Ja's shape: a Unigram tokenizer, and local attention beside global."""
    pieces = [*SPECIAL, "▁", *characters()]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", None, [("[CLS]", 2), ("[SEP]", 3)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    ids = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
    config = transformers.ModernBertConfig(vocab_size=len(pieces), local_attention=8, **ids, **SIZES)
    torch.manual_seed(0)
    transformers.ModernBertModel(config).save_pretrained(folder)
    return folder
